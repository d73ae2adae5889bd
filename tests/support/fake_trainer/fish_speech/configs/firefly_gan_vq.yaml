n_groups: 8
