"""Changes to a document that shape its table: filters, bins, orders, and other columns or rows."""
