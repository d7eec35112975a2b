package dev.penstock.image;

import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A program in the image, which {@code java @/opt/penstock/NAME.args} starts. */
enum Program {
  ENFORCER("enforcer/cli", "bin/jvm.options", "dev.penstock.cli.Main"),
  OPERATOR("operator", "operator/jvm.options", "dev.penstock.operator.Main"),
  REDIRECT("enforcer/redirect", "bin/jvm.options", "dev.penstock.redirect.Main");

  static final String HOME = "/opt/penstock";

  /** The time that Jib gives every file. An AOT cache holds only for jars of the time it saw. */
  private static final FileTime IMAGE_TIME =
      FileTime.from(FileEntriesLayer.DEFAULT_MODIFICATION_TIME);

  private final String module;
  private final String options;
  private final String mainClass;

  Program(String module, String options, String mainClass) {
    this.module = module;
    this.options = options;
    this.mainClass = mainClass;
  }

  String folder() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Copies the built jars to their folder in {@code stage}, which stands for {@link #HOME}. */
  void copyJars(Path checkout, Path stage) throws IOException {
    Path target = checkout.resolve(module).resolve("target");
    Path folder = Files.createDirectories(stage.resolve(folder()));
    List<Path> jars = new ArrayList<>(jarsIn(target));
    if (jars.size() != 1) {
      throw new IOException(target + " should hold one jar; run mvn clean package");
    }
    jars.addAll(jarsIn(target.resolve("lib")));
    for (Path jar : jars) {
      Files.setLastModifiedTime(Files.copy(jar, folder.resolve(jar.getFileName())), IMAGE_TIME);
    }
  }

  /** The text of a Java argument file that runs the staged jars, once they lie in {@code home}. */
  String arguments(Path checkout, Path stage, String home, List<String> flags) throws IOException {
    // Spelled out, because a wildcard has no fixed order and an AOT cache needs one.
    String classPath =
        jarsIn(stage.resolve(folder())).stream()
            .map(jar -> home + "/" + folder() + "/" + jar.getFileName())
            .collect(Collectors.joining(":"));
    List<String> lines = new ArrayList<>(Files.readAllLines(checkout.resolve(options)));
    lines.addAll(flags);
    lines.addAll(List.of("-cp \"" + classPath + "\"", mainClass, ""));
    return String.join("\n", lines);
  }

  private static List<Path> jarsIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    }
  }
}
