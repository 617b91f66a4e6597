"""What every floor stands on: errors, options, extras and atomic writes."""
