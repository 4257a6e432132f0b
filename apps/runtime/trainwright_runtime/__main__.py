"""RUNTIME_TOKEN=... python -m trainwright_runtime --port PORT --cache FOLDER --device DEVICE"""

import gc

if __name__ == "__main__":
    # The imports make a million long-lived objects, which every full collection would walk, then and later.
    gc.disable()
    from .start import main

    gc.freeze()
    gc.enable()
    main()
