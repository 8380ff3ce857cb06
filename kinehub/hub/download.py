"""Downloads into the cache."""

from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from kinehub.core.home import cache_folder


def download(url: str) -> Path:
    """The cached file, fetched with a progress bar if need be. Its contents are the caller's to check."""
    import pooch

    folder, name = cache_folder("downloads") / sha256(url.encode()).hexdigest()[:12], Path(urlsplit(url).path).name
    pooch.get_logger().setLevel("WARNING")
    fetch = pooch.HTTPDownloader(progressbar=True, timeout=30)
    return Path(pooch.retrieve(url, None, name, folder, downloader=fetch))


def github_archive(repository: str, commit: str) -> str:
    return f"https://github.com/{repository}/archive/{commit}.zip"
