"""Turn published plots into curves.

`read` is the way in, and `pipeline` calls the steps in order:

1. `formats` opens the file as a `page`, and `sheets` makes a `vector` or `bitmap` `scene` of it.
2. `words` and `ocr` give its text; `rulers`, `panels`, `captions` and `legend` say what that is.
3. `calibrate` and `axes` give each axis its scale; `labels` parses what is written there.
4. The scene gives the lines, `naming` their names, and `convert` their values.
5. `missing` holds what was found against the legend.

The outcome is in `digitized`. `recipe` and `table` are the two stored formats.
"""
