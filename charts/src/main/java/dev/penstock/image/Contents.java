package dev.penstock.image;

import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What Penstock adds to a base image, gathered in a folder that stands for /opt/penstock. */
final class Contents {
  private static final String AOT_CACHE = "enforcer.aot";

  /** Cached machine code may use instructions that the builder's CPU has and a node's lacks. */
  private static final String NO_MACHINE_CODE =
      "-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching";

  private final Path checkout;
  private final Path stage;
  private boolean trained;

  Contents(Path checkout, Path stage) throws IOException {
    this.checkout = checkout;
    this.stage = stage;
    for (Program program : Program.values()) {
      program.copyJars(checkout, stage);
      writeArguments(program, List.of());
    }
  }

  /** Runs an enforcer through some requests on the image's JVM, and keeps what that JVM learned. */
  void train(Path java) throws IOException, InterruptedException {
    Path cache = stage.resolve(AOT_CACHE);
    Path log = stage.resolve("training.log");
    // As in a pod: on a machine with much memory the JVM would choose pointers of another width.
    var flags = List.of("-Xmx256m", NO_MACHINE_CODE, "-XX:AOTCacheOutput=" + AOT_CACHE);
    Path arguments = stage.resolve("training.args");
    Files.writeString(
        arguments, Program.ENFORCER.arguments(checkout, stage, stage.toString(), flags));
    Process training =
        new ProcessBuilder(java.toString(), "@" + arguments, "train")
            .directory(stage.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      if (!training.waitFor(5, TimeUnit.MINUTES) || training.exitValue() != 0) {
        throw new IOException("the training run failed:\n" + Files.readString(log));
      }
    } finally {
      training.destroyForcibly();
    }
    if (!Files.exists(cache)) {
      throw new IOException("the base image's Java wrote none");
    }
    writeArguments(
        Program.ENFORCER,
        List.of(NO_MACHINE_CODE, "-XX:AOTCache=" + Program.HOME + "/" + AOT_CACHE));
    trained = true;
  }

  JibContainerBuilder addTo(JibContainerBuilder base) throws IOException {
    for (Program program : Program.values()) {
      base.addFileEntriesLayer(layer(program.folder(), program.folder() + ".args"));
    }
    if (trained) {
      base.addFileEntriesLayer(layer(AOT_CACHE));
    }
    return base.setEntrypoint("java", "@" + Program.HOME + "/enforcer.args")
        .setUser("65532:65532")
        // Each further arena of glibc's keeps memory that the compiler has long freed.
        .addEnvironmentVariable("MALLOC_ARENA_MAX", "1")
        .addLabel("org.opencontainers.image.title", "Penstock")
        .addLabel("org.opencontainers.image.licenses", "Apache-2.0");
  }

  private void writeArguments(Program program, List<String> flags) throws IOException {
    Files.writeString(
        stage.resolve(program.folder() + ".args"),
        program.arguments(checkout, stage, Program.HOME, flags));
  }

  private FileEntriesLayer layer(String... names) throws IOException {
    var layer = FileEntriesLayer.builder().setName(names[0]);
    for (String name : names) {
      layer.addEntryRecursive(
          stage.resolve(name), AbsoluteUnixPath.get(Program.HOME).resolve(name));
    }
    return layer.build();
  }
}
