"""What a result can do: be stored, printed and plotted."""
