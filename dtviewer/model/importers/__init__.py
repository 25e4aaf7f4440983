"""Other programs' models: reading them, restating them on the user's columns, and making a `FittedModel` of them."""
