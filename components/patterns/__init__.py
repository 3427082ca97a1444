"""The patterns that recur in a graph, and the port model behind them."""
