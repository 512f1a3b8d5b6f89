"""Product recommendations for a Django shop, from its own customers' behaviour."""
