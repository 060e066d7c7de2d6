"""Work outside any conversation: browsing, editing, ageing, export, checking and purging."""
