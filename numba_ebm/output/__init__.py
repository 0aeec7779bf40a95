"""What the command line writes: tables, the report, and the folder that holds them."""
