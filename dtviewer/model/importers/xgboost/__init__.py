"""Reading XGBoost's models from its JSON and UBJSON formats, without XGBoost."""
