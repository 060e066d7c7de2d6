"""Work on a whole notebook: ageing, export and import, browsing, checking and purging."""
