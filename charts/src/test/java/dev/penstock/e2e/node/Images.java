package dev.penstock.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.TarImage;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.api.buildplan.FilePermissions;
import dev.penstock.image.Main;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The images that the node runs, made from this machine's own programs since none can be pulled.
 */
final class Images {
  private static final Path JDK = Path.of(System.getProperty("java.home"));
  private static final String JAVA_HOME = "/opt/java/openjdk";
  private static final String MODULES =
      "java.se,jdk.jfr,jdk.management,jdk.naming.dns,jdk.net,jdk.unsupported";
  private static final Pattern LIBRARY = Pattern.compile("(/\\S+) \\(0x");

  private Images() {}

  /** Penstock's image, built as users build it, on a base that is laid out like theirs. */
  static Path penstock(Path work) throws Exception {
    Path image = work.resolve("penstock.tar");
    int status =
        Main.commandLine().execute("penstock:test", "--base=tar://" + base(work), "--tar=" + image);
    assertThat(status).as("the image build's exit status").isZero();
    return image;
  }

  /** The root folder of an image with nginx and bash. */
  static Path web(Path work) throws IOException {
    Path root = work.resolve("web");
    // What conda puts on the PATH is a script; the program itself is in sbin.
    Path nginx = Programs.require("nginx").resolveSibling("../sbin/nginx").normalize();
    for (Path program : List.of(nginx, Programs.require("bash"))) {
      copy(program, root, program);
      copyLibraries(program, root);
      Path link =
          Files.createDirectories(root.resolve("usr/local/bin")).resolve(program.getFileName());
      Files.createSymbolicLink(link, Path.of("../../.." + program));
    }
    return root;
  }

  private static Path base(Path work) throws Exception {
    Path root = work.resolve("base");
    Path home = root.resolve("." + JAVA_HOME).normalize();
    run(JDK.resolve("bin/jlink"), "--add-modules=" + MODULES, "--output=" + home);
    run(home.resolve("bin/java"), "-Xshare:dump", "-XX:+UseCompactObjectHeaders");
    for (String file : List.of("bin/java", "lib/server/libjvm.so")) {
      copyLibraries(home.resolve(file), root);
    }
    for (String name : List.of("touch", "cat")) {
      copy(Programs.require(name), root, Path.of("/usr/bin", name));
      copyLibraries(Programs.require(name), root);
    }
    var layer = FileEntriesLayer.builder();
    try (Stream<Path> folders = Files.list(root)) {
      for (Path folder : folders.toList()) {
        layer.addEntryRecursive(
            folder,
            AbsoluteUnixPath.get("/" + folder.getFileName()),
            (source, destination) -> FilePermissions.fromOctalString("755"));
      }
    }
    Path tar = work.resolve("base.tar");
    Jib.fromScratch()
        .addFileEntriesLayer(layer.build())
        .setEnvironment(Map.of("JAVA_HOME", JAVA_HOME, "PATH", JAVA_HOME + "/bin:/usr/bin"))
        .containerize(Containerizer.to(TarImage.at(tar).named("base")));
    return tar;
  }

  private static void copyLibraries(Path program, Path root) throws IOException {
    for (var found : LIBRARY.matcher(run(Path.of("ldd"), program.toString())).results().toList()) {
      Path library = Path.of(found.group(1)).normalize();
      if (!library.startsWith(root)) {
        copy(library, root, library);
      }
    }
  }

  private static void copy(Path file, Path root, Path inImage) throws IOException {
    Path copy = root.resolve("." + inImage).normalize();
    Files.createDirectories(copy.getParent());
    Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
  }

  private static String run(Path program, String... arguments) {
    var line = Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList();
    return Command.run(line, Map.of(), "");
  }
}
