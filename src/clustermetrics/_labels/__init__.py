"""Labels as users bring them, turned into integer keys that the core can count."""
