"""An example of a package that adds to ringtest. It imports only the public names in `simulator.plugins`."""
