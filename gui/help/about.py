"""Shows bootmedic's version and licence."""

import platform

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QApplication, QWidget

from bootmedic import __version__
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.widgets.text import Prose


def show_about(parent: QWidget) -> None:
    versions = (
        f"bootmedic {__version__}, Python {platform.python_version()}, Qt {qVersion()}, "
        f"{platform.system()} {platform.machine()}"
    )
    form = Form(parent, "About bootmedic", "Finds out why an OpenShift 4 or OKD install failed.")
    form.field("", Prose(versions))
    terms = (
        "Free software under the Apache License 2.0. It uses Qt and PySide6 under the LGPL 3; each "
        "installer carries the notices of all that it bundles. There is no telemetry."
    )
    form.field("", Prose(terms, "muted"))
    form.button("Copy versions", lambda: QApplication.clipboard().setText(versions))
    form.button("Close", form.accept, primary=True)
    form.open()
