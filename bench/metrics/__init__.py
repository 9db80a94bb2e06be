"""The measures of a transcript and of its cuts. All are counts, which add up."""
