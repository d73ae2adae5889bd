from .nets import load_sep_model as load_sep_model
