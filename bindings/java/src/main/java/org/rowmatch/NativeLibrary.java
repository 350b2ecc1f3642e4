package org.rowmatch;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * Loads the native library from the jar.
 *
 * <p>The JVM lets only one class loader load a file, but the system knows a library by its content
 * on the disk. So a process unpacks it once, and each class loader loads a hard link of its own.
 * However often a job is deployed again, one copy is in memory.
 */
final class NativeLibrary {
  private static final String NAME = System.mapLibraryName("rowmatch_java");

  private NativeLibrary() {}

  static void load() {
    String given = System.getProperty("rowmatch.library");
    if (given != null) {
      System.load(Path.of(given).toAbsolutePath().toString());
      return;
    }
    String platform = platform();
    String resource = "native/" + platform + "/" + NAME;
    try (InputStream packed = NativeLibrary.class.getResourceAsStream(resource)) {
      if (packed == null) {
        String advice = "build the jar on this machine, or set rowmatch.library to a " + NAME;
        throw new UnsatisfiedLinkError(
            "this jar of rowmatch has no native library for " + platform + ": " + advice);
      }
      loadLink(unpacked(packed.readAllBytes()));
    } catch (IOException error) {
      String why = "cannot unpack rowmatch's library; set rowmatch.tmpdir to a writable folder";
      throw (UnsatisfiedLinkError) new UnsatisfiedLinkError(why).initCause(error);
    }
  }

  /** The name that a release has for this system and processor, such as linux-musl-aarch64. */
  private static String platform() {
    String name = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    String system = runsOnMusl() ? "linux-musl" : name.equals("mac") ? "macos" : name;
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  /** Asks what this process has loaded, since a system with glibc may have musl installed too. */
  private static boolean runsOnMusl() {
    try {
      Path maps = Path.of("/proc/self/maps");
      return Files.readString(maps, StandardCharsets.ISO_8859_1).contains("/ld-musl-");
    } catch (IOException notLinux) {
      return false;
    }
  }

  private static Path unpacked(byte[] content) throws IOException {
    CRC32C sum = new CRC32C();
    sum.update(content);
    // Class loaders share nothing but the system's properties, and interned strings to lock.
    String key = ("rowmatch.unpacked." + content.length + "." + sum.getValue()).intern();
    synchronized (key) {
      String known = System.getProperty(key);
      if (known != null && Files.exists(Path.of(known))) {
        return Path.of(known);
      }
      String parent = System.getProperty("rowmatch.tmpdir", System.getProperty("java.io.tmpdir"));
      Path folder = Files.createTempDirectory(Path.of(parent).toAbsolutePath(), "rowmatch");
      Path file = folder.resolve(NAME);
      folder.toFile().deleteOnExit();
      file.toFile().deleteOnExit();
      System.setProperty(key, Files.write(file, content).toString());
      return file;
    }
  }

  private static void loadLink(Path library) throws IOException {
    Path link = library.resolveSibling(UUID.randomUUID() + NAME);
    try {
      Files.createLink(link, library);
    } catch (IOException | UnsupportedOperationException noLinks) {
      Files.copy(library, link);
    }
    try {
      System.load(link.toString());
    } finally {
      if (!link.toFile().delete()) {
        link.toFile().deleteOnExit();
      }
    }
  }
}
