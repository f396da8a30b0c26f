"""What is fitted: named blocks of parameters, and the space that joins them."""
