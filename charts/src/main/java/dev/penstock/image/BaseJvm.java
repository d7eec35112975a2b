package dev.penstock.image;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** Takes the JVM out of a base image, since an AOT cache fits only the very JVM that made it. */
final class BaseJvm {
  private static final ObjectMapper JSON = new ObjectMapper();

  private BaseJvm() {}

  /** Unpacks the JAVA_HOME of an image that Jib saved, and returns its {@code java}. */
  static Path unpack(Path imageTar, Path work) throws IOException {
    Path parts = work.resolve("parts");
    extract(Files.newInputStream(imageTar), parts, parts);
    JsonNode manifest = JSON.readTree(parts.resolve("manifest.json").toFile()).path(0);
    JsonNode config = JSON.readTree(parts.resolve(manifest.path("Config").asString("")).toFile());

    Path root = work.resolve("root");
    Path home = root.resolve("./" + javaHome(config)).normalize();
    if (!home.startsWith(root)) {
      throw new IOException("the base image's JAVA_HOME lies outside it");
    }
    for (JsonNode layer : manifest.path("Layers")) {
      extract(
          new GZIPInputStream(Files.newInputStream(parts.resolve(layer.asString("")))), root, home);
    }
    return home.resolve("bin/java");
  }

  private static String javaHome(JsonNode config) throws IOException {
    for (JsonNode variable : config.at("/config/Env")) {
      if (variable.asString("").startsWith("JAVA_HOME=")) {
        return variable.asString("").substring("JAVA_HOME=".length());
      }
    }
    throw new IOException("the base image sets no JAVA_HOME");
  }

  /** Writes the plain files that fall within {@code wanted}. With no links, none can leave it. */
  private static void extract(InputStream archive, Path root, Path wanted) throws IOException {
    try (var tar = new TarArchiveInputStream(archive)) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        Path file = root.resolve(entry.getName()).normalize();
        if (file.startsWith(wanted) && !entry.isDirectory() && !entry.isSymbolicLink()) {
          Files.createDirectories(file.getParent());
          Files.copy(tar, file, StandardCopyOption.REPLACE_EXISTING);
          Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
        }
      }
    }
  }
}
