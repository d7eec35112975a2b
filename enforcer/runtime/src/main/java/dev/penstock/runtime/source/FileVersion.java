package dev.penstock.runtime.source;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/**
 * Tells, without reading it, whether a file has changed: in place, by a rename over it, or by a
 * swap of a link on the way to it. Asking for versions works on every file system, and uses none of
 * a node's few inotify instances.
 */
record FileVersion(@Nullable Object inode, long size, FileTime modified) {
  static final FileVersion MISSING = new FileVersion(null, -1, FileTime.fromMillis(0));

  /** Of a file that its folder no longer lists. */
  static final FileVersion DELETED = new FileVersion(null, -2, FileTime.fromMillis(0));

  /** The coarsest step in which file systems keep times. */
  static final long TICK_MILLIS = 2_000;

  static FileVersion of(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return new FileVersion(
          attributes.fileKey(), attributes.size(), attributes.lastModifiedTime());
    } catch (IOException e) {
      return MISSING;
    }
  }

  /** Whether another write could still leave this version as it is. */
  boolean isFresh() {
    return System.currentTimeMillis() - modified.toMillis() <= TICK_MILLIS;
  }
}
