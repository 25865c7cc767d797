"""Shows terminals: the widget that draws one, and the page that holds them."""
