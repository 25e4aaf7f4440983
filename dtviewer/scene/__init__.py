"""Pictures as positioned shapes and text, free of any toolkit."""
