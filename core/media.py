"""File names of recordings."""

# What counts as a recording inside a folder. A file that is named directly may have any suffix.
MEDIA = frozenset(
    """3gp aac ac3 aif aifc aiff amr ape asf au avi caf eac3 flac flv m2ts m4a m4b m4v mka mkv mov
    mp2 mp3 mp4 mpeg mpg mts mxf oga ogg ogv opus rf64 sph spx ts vrs w64 wav weba webm wma wmv wv
    """.split()  # noqa: SIM905
)
