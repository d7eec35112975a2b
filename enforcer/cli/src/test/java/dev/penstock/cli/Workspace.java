package dev.penstock.cli;

import dev.penstock.testkit.Programs;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** A user's folder, and the command run in it. */
final class Workspace {
  record Run(int status, String out, String err) {}

  private final Path folder;

  Workspace(Path folder) {
    this.folder = folder;
  }

  static String policy(String... limits) {
    return """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec:
          selector: {matchLabels: {app: shop}}
          trustedProxies: [10.0.0.0/8]
          limits:
        """
        + String.join("", Arrays.stream(limits).map("  - {%s}\n"::formatted).toList());
  }

  Path write(String name, CharSequence text) {
    try {
      Files.createDirectories(folder.resolve(name).getParent());
      return Files.writeString(folder.resolve(name), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs in this JVM. Arguments are split at spaces, and {@code ./} stands for the folder. */
  Run penstock(String arguments, String... more) {
    var out = new StringWriter();
    var err = new StringWriter();
    String[] first = arguments.split(" ", -1);
    String[] all = Arrays.copyOf(first, first.length + more.length);
    System.arraycopy(more, 0, all, first.length, more.length);
    String here = folder + File.separator;
    Arrays.setAll(all, i -> all[i].startsWith("./") ? here + all[i].substring(2) : all[i]);
    int status = Main.execute(new PrintWriter(out), new PrintWriter(err), all);
    return new Run(status, out.toString().replace(here, ""), err.toString().replace(here, ""));
  }

  /** Runs a script in the folder, where {@code penstock} starts a JVM of its own. */
  Run bash(String script) throws IOException, InterruptedException {
    String function =
        "penstock() { \"$JAVA\" -XX:TieredStopAtLevel=1 " + Main.class.getName() + " \"$@\"; }\n";
    var builder = new ProcessBuilder(Programs.require("bash").toString(), "-c", function + script);
    builder
        .environment()
        .putAll(
            Map.of(
                "JAVA", Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "CLASSPATH", System.getProperty("java.class.path"),
                "HOME", folder.toString(),
                "TMPDIR", folder.toString(),
                "KUBECONFIG", write(".kubeconfig", "").toString()));
    builder.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
    Path out = folder.resolve(".out");
    Path err = folder.resolve(".err");
    builder.directory(folder.toFile()).redirectOutput(out.toFile()).redirectError(err.toFile());
    Process process = builder.start();
    process.getOutputStream().close();
    return new Run(process.waitFor(), Files.readString(out), Files.readString(err));
  }
}
