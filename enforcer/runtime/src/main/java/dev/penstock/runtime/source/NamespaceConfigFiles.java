package dev.penstock.runtime.source;

import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.wire.Json;
import dev.penstock.wire.NamespaceConfig;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The two copies of the ConfigMap on a pod's disk: the mounted volume, and the last good one. */
final class NamespaceConfigFiles {
  private static final System.Logger LOG = System.getLogger(NamespaceConfigFiles.class.getName());

  private final Path index;
  private final Path copy;

  NamespaceConfigFiles(PodEnvironment pod) {
    index = pod.mountedPolicies().resolve(NamespaceConfig.INDEX);
    copy = pod.lastGoodCopy();
  }

  /** The kubelet writes every file anew when any of them changes, so one version serves for all. */
  FileVersion mountedVersion() {
    return FileVersion.of(index);
  }

  boolean mountedIsNewerThanCopy() {
    return mountedVersion().modified().compareTo(FileVersion.of(copy).modified()) > 0;
  }

  /** The kubelet leaves the volume empty only if the API server told it that there is none. */
  boolean isMounted() {
    return Files.exists(index);
  }

  /** Null if the ConfigMap is missing or damaged. */
  @Nullable NamespaceConfig readMounted() {
    if (!isMounted()) {
      return null;
    }
    // Behind the links is a folder that holds one version and never changes.
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(index.toRealPath().getParent(), Files::isRegularFile)) {
      Map<String, String> data = new HashMap<>();
      for (Path file : files) {
        data.put(file.getFileName().toString(), Files.readString(file));
      }
      return NamespaceConfig.decode(data);
    } catch (IOException | IllegalArgumentException e) {
      LOG.log(Level.WARNING, "Ignoring the mounted ConfigMap: " + e.getMessage());
      return null;
    }
  }

  /** Null if this is the container's first start, or the copy is damaged. */
  @Nullable NamespaceConfig readCopy() {
    if (!Files.exists(copy)) {
      return null;
    }
    try {
      return decode(Json.parse(Files.readAllBytes(copy)));
    } catch (IOException | IllegalArgumentException e) {
      LOG.log(Level.WARNING, "Ignoring " + copy + ": " + e.getMessage());
      return null;
    }
  }

  void writeCopy(NamespaceConfig config) {
    Path draft = copy.resolveSibling(copy.getFileName() + ".draft");
    try {
      Files.write(draft, Json.object(out -> config.encode().forEach(out::writeStringProperty)));
      Files.move(draft, copy, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      LOG.log(Level.WARNING, "Cannot keep a copy of the policies for a restart: " + e);
    }
  }

  /** Reads a ConfigMap's {@code data}. */
  static NamespaceConfig decode(Json data) {
    Map<String, String> entries = new HashMap<>();
    data.names().forEach(name -> entries.put(name, data.text(name)));
    return NamespaceConfig.decode(entries);
  }
}
