from tests.service.conftest import local

__all__ = ["local"]
