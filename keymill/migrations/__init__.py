"""The Alembic migrations of the store."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from keymill.db.database import Database, Lock
from keymill.errors import ServiceError


def upgrade(database_url: str, revision: str = "head") -> None:
    """Bring the database to this version's schema, in one transaction. Callers take turns."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    database = Database(database_url)
    try:
        with database.transaction() as db:
            Lock.MIGRATION.take(db)
            config.attributes["connection"] = db
            command.upgrade(config, revision)
    except CommandError as error:
        raise ServiceError(
            f"the database was made by a newer keymill or by another program ({error}); "
            "upgrade keymill, or give it a database of its own"
        ) from None
    finally:
        database.close()
