"""A homework's exercises as data, and the sheet, the key and the table of answers that show them."""
