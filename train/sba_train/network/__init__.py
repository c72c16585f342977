"""The SBA network. Training, export and the eager reference all run these modules."""

from .config import NetworkConfig
from .sba import Sba

__all__ = ["NetworkConfig", "Sba"]
