"""The commands, declared as data with stable ids. Each module declares those of one subject."""
