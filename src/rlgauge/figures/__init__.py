"""Turn published plots into curves.

`read` is the way in for a figure and `paper` for a whole PDF. `pipeline` calls the steps in order:

1. `formats` opens the file as a `page`. `prose` sets its paragraphs and captions aside, and
   `sheets` makes a `vector` or `bitmap` `scene` of the rest.
2. `typeset`, `words` and `ocr` give the text; `rulers`, `panels`, `captions` and `legend` say what
   that is. `labels` and `stated` parse what is written at an axis and in a caption.
3. `series` reads each panel. `calibrate` and `axes` give its scales, the scene its lines and bands,
   `naming` their names, and `convert` their values.
4. `rendered` and `bitmap.checks` hold the lines against the ink, and `missing` against the legend.

The outcome is in `digitized`. `recipe` and `table` are the stored formats.
"""
