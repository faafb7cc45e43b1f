"""`functools.cached_property` without Python 3.11's lock, for what is worked out of one message.

That lock is shared by all instances, so one long message would keep every other turn waiting. Python 3.12 has none.
"""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self.attrname] = self.func(instance)
            return value
