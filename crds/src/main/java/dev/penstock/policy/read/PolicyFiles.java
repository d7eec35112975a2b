package dev.penstock.policy.read;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;

/** Says which files a path on the command line stands for. */
public final class PolicyFiles {
  private PolicyFiles() {}

  /**
   * A file itself, or the YAML and JSON files in and below a folder, in order of their names. Names
   * that start with a dot are left out: editors' swap files, {@code .git}, and the copies behind a
   * mounted volume's links.
   */
  public static List<Path> in(Path path) throws IOException {
    return in(path, Integer.MAX_VALUE);
  }

  /** The same, but more than so many files are an error. */
  public static List<Path> in(Path path, int most) throws IOException {
    if (!Files.readAttributes(path, BasicFileAttributes.class).isDirectory()) {
      return List.of(path);
    }
    List<Path> files = new ArrayList<>();
    Files.walkFileTree(
        path,
        EnumSet.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            return !folder.equals(path) && isHidden(folder)
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (!attributes.isOther() && !isHidden(file) && isManifest(file)) {
              files.add(file);
            }
            if (files.size() > most) {
              throw new IOException("it has more than " + most + " YAML and JSON files");
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
            // A file may be deleted or renamed while its folder is listed.
            boolean irrelevant =
                !file.equals(path) && (isHidden(file) || e instanceof NoSuchFileException);
            if (irrelevant || e instanceof FileSystemLoopException) {
              return FileVisitResult.CONTINUE;
            }
            throw e;
          }
        });
    files.sort(null);
    return List.copyOf(files);
  }

  private static boolean isHidden(Path path) {
    return path.getFileName().toString().startsWith(".");
  }

  private static boolean isManifest(Path file) {
    String name = file.toString().toLowerCase(Locale.ROOT);
    return name.endsWith(".yaml") || name.endsWith(".yml") || name.endsWith(".json");
  }

  /** What a file system's error means, without the file's name, which is often all that it says. */
  public static String why(IOException error) {
    if (error instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (error instanceof AccessDeniedException) {
      return "permission denied";
    }
    String reason = error instanceof FileSystemException e ? e.getReason() : error.getMessage();
    return reason != null ? reason : error.toString();
  }
}
