"""The time of quick with many clips and with many classes, on synthetic clips whose many classes are arbitrary."""

import time

from kinehub import Clips, analysis, zoo

clips = Clips(zoo.load("tmp.ui-prmd").sample(5000, random_state=5000, people=10))
for classes, each in ((100, 2), (1000, 2), (1000, 5)):
    start = time.perf_counter()
    zoo.create("quick").fit(clips[: classes * each], [f"class {row % classes}" for row in range(classes * each)])
    print(f"{classes:,} classes of {each} clips: {time.perf_counter() - start:.1f} s")

start = time.perf_counter()
analysis.cross_validate(zoo.create("quick"), clips)
print(f"five folds on {len(clips):,} clips: {time.perf_counter() - start:.1f} s")
