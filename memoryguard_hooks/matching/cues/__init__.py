"""The moments at which a note should come: a file, a command or an error.

`finding` makes a note's triggers when it is saved. At a call, `moment` gives the text in which their needles
are sought, and `firing` judges the few whose needle is there.
"""
