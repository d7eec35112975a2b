package dev.penstock.cli.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the policies of a folder, and skips its other files, Helm templates and Kustomize patches.
 */
public final class ManifestScanner {
  private static final int BYTES_SEARCHED = 32 << 20;
  private static final Pattern POLICY =
      Pattern.compile("(?m)apiVersion\"?:\\W{0,8}penstock\\.dev/|^kind:\\W{0,8}ThrottlePolicy");
  private static final List<String> KUSTOMIZATIONS =
      List.of("kustomization.yaml", "kustomization.yml", "Kustomization");

  /** A kustomization's list of patches, up to its next field. */
  private static final Pattern PATCHES =
      Pattern.compile("(?ms)^patches(StrategicMerge)?:.*?(?=^[A-Za-z]|\\z)");

  private ManifestScanner() {}

  /**
   * Reads one of the files that {@code given} stands for. In a folder, what is no manifest has no
   * readings, and nor has what is one only once it is built.
   *
   * @param whenUnbuilt is given the command that builds this file, if it needs one
   */
  public static List<Reading> read(Path given, Path file, Consumer<String> whenUnbuilt)
      throws IOException {
    List<Reading> readings = PolicyReader.read(file);
    if (!Files.isDirectory(given) || readings.stream().allMatch(Reading.Valid.class::isInstance)) {
      return readings;
    }
    boolean namesPolicy =
        readings.stream().anyMatch(r -> !(r instanceof Reading.Invalid i) || i.name() != null);
    if (!namesPolicy && !POLICY.matcher(roughText(file)).find()) {
      return List.of();
    }
    String builder = builderOf(file);
    if (builder == null) {
      return readings;
    }
    whenUnbuilt.accept(builder);
    return List.of();
  }

  /** The command that makes a whole policy of this template or patch; null if it is neither. */
  private static @Nullable String builderOf(Path file) throws IOException {
    Path absolute = file.toAbsolutePath().normalize();
    if (KUSTOMIZATIONS.contains(absolute.getFileName().toString())) {
      return "kustomize build";
    }
    for (Path folder = absolute.getParent(); folder != null; folder = folder.getParent()) {
      if (absolute.startsWith(folder.resolve("templates"))
          && Files.exists(folder.resolve("Chart.yaml"))
          && roughText(file).contains("{{")) {
        return "helm template";
      }
      if (isPatch(folder, folder.relativize(absolute))) {
        return "kustomize build";
      }
    }
    return null;
  }

  private static boolean isPatch(Path folder, Path relative) throws IOException {
    Pattern mention =
        Pattern.compile("[\\s\"'\\[,](\\./)?" + Pattern.quote(relative.toString()) + "(?![\\w.])");
    for (String name : KUSTOMIZATIONS) {
      Path kustomization = folder.resolve(name);
      if (Files.isRegularFile(kustomization)) {
        return PATCHES
            .matcher(roughText(kustomization))
            .results()
            .anyMatch(patches -> mention.matcher(patches.group()).find());
      }
    }
    return false;
  }

  /** Good enough to search for ASCII in a file that may not even be text. */
  private static String roughText(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(BYTES_SEARCHED), ISO_8859_1).replace("\0", "");
    }
  }
}
