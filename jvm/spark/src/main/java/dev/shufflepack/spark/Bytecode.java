package dev.shufflepack.spark;

import static java.util.stream.Collectors.toList;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds and redirects calls in class files. Owners are internal names, with slashes. */
final class Bytecode {
  private Bytecode() {}

  static ClassNode read(byte[] classFile) {
    ClassNode type = new ClassNode();
    new ClassReader(classFile).accept(type, 0);
    return type;
  }

  /** Computes neither stack sizes nor stack maps, so a change must keep both. */
  static byte[] write(ClassNode type) {
    ClassWriter writer = new ClassWriter(0);
    type.accept(writer);
    return writer.toByteArray();
  }

  static List<MethodNode> methods(ClassNode type, String name) {
    return type.methods.stream().filter(method -> method.name.equals(name)).collect(toList());
  }

  static <T extends AbstractInsnNode> Stream<T> instructions(
      List<MethodNode> methods, Class<T> kind) {
    return methods.stream()
        .flatMap(method -> Arrays.stream(method.instructions.toArray()))
        .filter(kind::isInstance)
        .map(kind::cast);
  }

  static List<MethodInsnNode> calls(List<MethodNode> callers, String owner, String name) {
    return instructions(callers, MethodInsnNode.class)
        .filter(call -> call.owner.equals(owner) && call.name.equals(name))
        .collect(toList());
  }

  static boolean isGetLength(AbstractInsnNode instruction) {
    return instruction instanceof MethodInsnNode
        && ((MethodInsnNode) instruction).name.equals("getLength")
        && ((MethodInsnNode) instruction).desc.equals("()J");
  }

  /** Turns a call into one of a static method of the shim, which takes any receiver first. */
  static void redirect(MethodInsnNode call, String shimClass, String method) {
    if (call.getOpcode() != Opcodes.INVOKESTATIC) {
      call.desc = call.desc.replace("(", "(L" + call.owner + ";");
    }
    call.setOpcode(Opcodes.INVOKESTATIC);
    call.owner = Rapids.FOLDER + shimClass;
    call.name = method;
    call.itf = false;
  }
}
