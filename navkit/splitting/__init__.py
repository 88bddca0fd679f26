"""From a job that outlasts one battery or one mission to the routes that do it together."""

from navkit.splitting.api import sorties
from navkit.splitting.result import Sortie, Sorties

__all__ = ["Sortie", "Sorties", "sorties"]
