"""What recorded conversations would have cost under each way of shrinking them."""
