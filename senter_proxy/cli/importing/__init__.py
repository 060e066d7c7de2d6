"""`senter-proxy notebook import`: a notebook's own export, or another assistant's."""
