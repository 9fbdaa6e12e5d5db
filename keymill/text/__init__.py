"""Records to tokens, tags, stems and candidate phrases, for a whole batch at a time."""
