"""`torchrun -m sba_train`."""

from . import main

if __name__ == "__main__":
    main()
