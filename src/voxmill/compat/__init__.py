"""The commands of the scripts that voxmill replaces, mapped onto the pipeline."""
