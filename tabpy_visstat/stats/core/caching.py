"""Results that are worked out when first asked for."""

import functools
import sys
from typing import TYPE_CHECKING

__all__ = ["cached_property"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Without Python 3.11's lock. All instances share it, so one call's fit would wait for
        another's, and taking it costs more than most properties do."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            object.__setattr__(instance, self.attrname, value := self.func(instance))
            return value
