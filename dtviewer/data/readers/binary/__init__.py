"""SPSS, Stata, SAS and Parquet files, whose columns have declared types."""
