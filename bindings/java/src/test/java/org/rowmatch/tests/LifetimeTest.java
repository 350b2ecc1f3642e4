package org.rowmatch.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.rowmatch.Decision;
import org.rowmatch.LiveModel;
import org.rowmatch.Model;
import org.rowmatch.ModelException;

/** No misuse crashes the JVM or leaks. */
@Timeout(120)
class LifetimeTest {
  private static final Map<String, Object> ADULT = Map.of("age", 30);

  /** An event that runs code in the middle of a call. */
  record Meddler(int age, Runnable meanwhile) {
    @Override
    public int age() {
      meanwhile.run();
      return age;
    }
  }

  record Fare(int fare) {}

  @Test
  void aCallOutlivesACloseButNoLaterOneDoes() {
    Model model = Models.fares(">= 18,2");
    assertEquals(List.of(new Fare(2)), model.match(new Meddler(30, model::close), Fare.class));
    model.close();
    assertThrows(IllegalStateException.class, () -> model.match(ADULT));
    assertThrows(IllegalStateException.class, () -> model.why(ADULT));
    assertThrows(IllegalStateException.class, () -> Models.serialized(model));
    assertThrows(IllegalStateException.class, () -> new LiveModel(model));
  }

  @Test
  void aGetterMayCallTheModelOrThrow() {
    try (Model model = Models.fares("< 18,1\n>= 18,2")) {
      nest(model, 300);
      Runnable fails =
          () -> {
            throw new ArithmeticException();
          };
      assertThrows(ArithmeticException.class, () -> model.match(new Meddler(1, fails)));
      nest(model, 2);
    }
  }

  private static void nest(Model model, int depth) {
    if (depth > 0) {
      var event = new Meddler(depth % 2 * 30, () -> nest(model, depth - 1));
      assertEquals(List.of(new Fare(1 + depth % 2)), model.match(event, Fare.class));
    }
  }

  @Test
  void aThreadWithLittleStackLoadsAndMatches() throws Exception {
    var task =
        new FutureTask<>(
            () -> {
              try (Model model = Models.offers()) {
                return model.match(Models.CUSTOMER).size()
                    + model.why(Models.CUSTOMER).ids().size();
              }
            });
    new Thread(null, task, "small", 200 << 10).start();
    assertEquals(2, task.get());
  }

  @Test
  void eachCallSeesOneVersionThroughSwapsAndAClose() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    LiveModel live;
    try (Model first = Models.fares(">= 18,1")) {
      live = new LiveModel(first);
    }
    CountDownLatch started = new CountDownLatch(3);
    Callable<Void> caller =
        () -> {
          started.countDown();
          while (true) {
            Decision<Fare> decision = live.decide(ADULT, Fare.class);
            assertEquals(decision.version(), decision.results().get(0).fare());
            assertTrue(live.match(ADULT, Fare.class).get(0).fare() >= decision.version());
          }
        };
    var calls = IntStream.range(0, 3).mapToObj(it -> threads.submit(caller)).toList();
    started.await();
    Model held = live.current();
    for (int version = 2; version < 30; version++) {
      try (Model next = Models.fares(">= 18," + version)) {
        assertEquals(version, live.replace(next));
      }
    }
    assertFalse(calls.stream().anyMatch(Future::isDone));
    live.close();
    for (Future<Void> call : calls) {
      assertInstanceOf(
          IllegalStateException.class, assertThrows(Exception.class, call::get).getCause());
    }
    assertEquals(List.of(new Fare(1)), held.match(ADULT, Fare.class));
    threads.shutdown();
  }

  @Test
  void anUnfitReplacementLeavesTheOldRules() {
    try (Model first = Models.fares(">= 18,1");
        Model other = Models.offers();
        LiveModel live = new LiveModel(first)) {
      assertThrows(ModelException.class, () -> live.replace(other));
      live.current().close();
      assertEquals(1, live.current().decide(ADULT).version());
    }
  }

  @Test
  void watchedFilesAreLoadedAgain(@TempDir Path folder) throws Exception {
    Path model = Files.writeString(folder.resolve("model.toml"), Models.FARES);
    save(folder, ">= 18,1");
    try (LiveModel live = LiveModel.watch(model)) {
      save(folder, ">=,2");
      Models.await(() -> live.error().isPresent());
      assertEquals(List.of(new Fare(1)), live.match(ADULT, Fare.class));
      save(folder, ">= 18,3");
      Models.await(() -> live.version() == 2 && live.error().isEmpty());
      assertEquals(List.of(new Fare(3)), live.match(ADULT, Fare.class));
    }
    Models.await(() -> !isWatching());
    assertEquals(1, LiveModel.watch(model).version());
    Models.await(
        () -> {
          System.gc();
          return !isWatching();
        });
  }

  private static boolean isWatching() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(it -> it.getName().startsWith("rowmatch"));
  }

  private static void save(Path folder, String rows) throws IOException {
    Path draft = Files.writeString(folder.resolve("draft"), "age,fare\n" + rows + "\n");
    Files.move(draft, folder.resolve("fares.csv"), StandardCopyOption.ATOMIC_MOVE);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void classLoadersShareOneLibraryAndAreCollected() throws Exception {
    Models.offers().close();
    var loaders = List.of(matchInNewLoader(), matchInNewLoader());
    // The loaders have left their models open, so the cleaner has to free those first.
    Models.await(
        () -> {
          System.gc();
          return loaders.stream().allMatch(it -> it.get() == null);
        });
    matchInNewLoader();
    try (var maps = Files.lines(Path.of("/proc/self/maps"))) {
      assertEquals(
          1, maps.filter(it -> it.contains("rowmatch_java") && it.contains("r-x")).count());
    }
  }

  private static WeakReference<ClassLoader> matchInNewLoader() throws Exception {
    URL jar = Model.class.getProtectionDomain().getCodeSource().getLocation();
    assertTrue(jar.getPath().endsWith(".jar"));
    try (var loader = new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader())) {
      Class<?> type = loader.loadClass(Model.class.getName());
      Object model =
          type.getMethod("load", Path.class)
              .invoke(null, Models.CHECKOUT.resolve("examples/offers/model.toml"));
      assertEquals(
          1, ((List<?>) type.getMethod("match", Map.class).invoke(model, Models.CUSTOMER)).size());
      return new WeakReference<>(loader);
    }
  }
}
