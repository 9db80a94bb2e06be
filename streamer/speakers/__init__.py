"""Who spoke when: voices are cut into pieces, grouped, named, and given their words."""
