"""Turn what the user names into `Curves`. Nothing else tells a log from a figure or a name.

`load` reads one source, `sides` finds the baselines beside it, `references` opens a table of
reference scores, and `config` a file of options.
"""
